"""Huawei's tuning rules, as conditions on a trace. Each rule yields what it finds, with the fix simulated."""
