"""What runs only in a pod on EKS. It starts Sail, and the other commands as processes of their own."""
