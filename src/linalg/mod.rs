//! Linear algebra, as in `torch.linalg`.
