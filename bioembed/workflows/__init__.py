"""One module for each public function. They string the stages together."""
