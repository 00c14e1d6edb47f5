"""Times every command and public function on simulated data, at a usual size and at ten times that."""
