"""Recency, frequency, value and tenure, one line at a time."""


def roll_up(lines, as_of=None):
    """Each customer's four measures, from lines of (customer, day, event, value)."""
    lines = [line for line in lines if line[0] is not None and line[1] is not None]
    as_of = as_of or max(day for _, day, _, value in lines if value >= 0)
    by_customer = {}
    for customer, day, event, value in lines:
        if day <= as_of:
            by_customer.setdefault(customer, []).append((day, event, value))
    found = {}
    for customer, own in by_customer.items():
        ages = [(as_of - day).days for day, _, value in own if value >= 0]
        events = {event for _, event, value in own if value >= 0}
        total = round(sum(value for *_, value in own), 6)
        found[customer] = (min(ages), len(events), total, max(ages)) if ages else (None,) * 4
    return found
