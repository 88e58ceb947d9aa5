"""Running circuits on a noisy or remote device, with error mitigation."""
