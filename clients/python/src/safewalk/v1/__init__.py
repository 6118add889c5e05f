"""The generated messages and stubs, for those who want the wire itself."""
