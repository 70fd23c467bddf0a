"""The HTML report. `building` gathers the `records`, `payload` makes them JSON, `render` writes the page."""
