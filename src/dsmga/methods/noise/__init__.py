"""Noticing noise, and deciding between candidates in spite of it."""
