"""One module per topic, found automatically. Each defines `TITLE` and a list, `CASES`.

Import poprisk and the peers inside a setup, so that a run loads only what its cases need::

    def squared_error(rows: int) -> Contest:
        import poprisk as pr
        from torch.nn.functional import mse_loss

        y, mean, _ = inputs.gaussian_forecasts(rows)
        peers = {"PyTorch": torch_call(mse_loss, mean, y)}
        return Contest(lambda: pr.squared_error(y, mean=mean), peers, reads=[y, mean])

    TITLE = "Regression"
    CASES = [Case("squared error", (10**7,), squared_error, target=2)]

A module whose name starts with an underscore is not a topic.
"""
