"""A workbook whose formulas score the rows that are pasted into it."""
