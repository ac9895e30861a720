"""A server for online go/no-go studies."""
