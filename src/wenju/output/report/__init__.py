"""The report: `records` says what it holds, `render.write_report` writes it."""
