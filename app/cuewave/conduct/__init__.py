"""What happens to a participant: enrolment, sessions, follow-ups and pay."""
