"""What each stage of the chain does with the resources. The assets only name these and describe their results."""
