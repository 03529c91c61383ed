"""The engine for an NVIDIA GPU. Import its modules only after `dispatch.require("gpu")`."""
