"""`wenju serve`: the report's page on a whole saved result, with corrections."""
