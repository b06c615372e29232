"""What users give: tensors from distributions, files and models; sheets; numbers and shapes as typed."""
