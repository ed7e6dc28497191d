"""Drawing arrays and labels. Imported when a plot is asked for; imports nothing else of poprisk."""
