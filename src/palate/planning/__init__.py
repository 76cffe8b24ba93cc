"""Meal plans and shopping lists."""
