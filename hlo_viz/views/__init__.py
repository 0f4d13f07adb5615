"""What the stepper and the explorer show, as answers to the browser's questions. It needs no kernel."""
