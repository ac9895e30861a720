"""Answers that call for help: raising alerts, showing help, e-mail, and what was done."""
