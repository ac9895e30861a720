"""Link formats, endings and the clients of outside services."""
