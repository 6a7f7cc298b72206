"""Networks, the policy that runs them, and the model folder."""
