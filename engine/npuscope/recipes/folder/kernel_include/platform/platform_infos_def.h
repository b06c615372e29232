// A header that an operator's two sides share may include this. Only the host asks about the platform.
