"""What all drawings are made of: marks, their colours, and the canvas of a rewrite's own picture."""
