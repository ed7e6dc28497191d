"""References, data and assertions shared by the test suites."""
