"""A researcher's own jsPsych experiment, served from a folder of the study."""
