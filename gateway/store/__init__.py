"""All SQL. Each function takes an open transaction, so that callers can commit several as one."""
