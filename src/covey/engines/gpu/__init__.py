"""The engine for an NVIDIA GPU. Import its modules only after `choice.require("gpu")`."""
