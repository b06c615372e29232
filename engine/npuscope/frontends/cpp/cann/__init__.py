"""Huawei's own high-level library and atvoss, compiled from the user's checkouts on top of our basic API."""
