"""Results for a person to read: tables for a terminal, and one HTML page with charts."""
