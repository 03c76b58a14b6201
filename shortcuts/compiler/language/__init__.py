"""The program language: six operations on categorical registers, and what they mean."""
