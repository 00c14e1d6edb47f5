"""Label-free drift detection on microcontrollers."""
