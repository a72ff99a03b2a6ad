//! What a lane is asked for by `tenrec::linalg`.

/// The sweeps after which Jacobi's method has failed. It usually takes about ten.
pub(crate) const SWEEPS: usize = 60;

/// The most rows of a matrix that the CPU puts in one lane of its vectors, however few matrices there are.
pub(crate) const SMALL: usize = 8;

/// A task for each of `count` matrices, which the kernel's expression gives. They are copied to the first
/// output and worked on there. Every output is row-major and has their dtype.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Linalg {
    pub task: Task,
    pub count: usize,
    pub rows: usize,
    pub columns: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Task {
    /// Gaussian elimination with row pivoting, of a square or tall matrix. It gives both factors in one
    /// matrix, the row that each came from, and that permutation's sign. A zero pivot eliminates nothing.
    Lu,
    /// For the CPU alone, and square matrices of at most [`SMALL`] rows. After the outputs of `Lu` comes the inverse.
    Inverse,
    /// The lower factor, from the lower triangle. Where it fails, the diagonal is not positive.
    Cholesky,
    /// Solves for these right-hand sides. The coefficients are a triangle of the operand, whose `strides`
    /// lead from matrix to matrix, row to row and column to column.
    Triangular { upper: bool, unit: bool, offset: usize, strides: [isize; 3] },
    /// Householder's QR of a square or tall matrix of moderate scale. It gives the reflectors as columns,
    /// each either zero or led by a one on the diagonal, then the square R, then `q_columns` of Q.
    Qr { q_columns: usize },
    /// Rotates pairs of rows of a square matrix, whose scale is about one, and those of an identity with
    /// them. It goes on until each row is orthogonal to all other rows: of the matrix, or for a `symmetric`
    /// one, of the identity. It gives the two, and two numbers of which the greater counts the sweeps that
    /// had work to do. The identity is left out unless there are `vectors`, which `symmetric` implies.
    /// Here and below, a symmetric matrix is given by its lower triangle.
    Jacobi { symmetric: bool, vectors: bool },
    /// For the CPU alone. After a spent square matrix come its ascending eigenvalues if it is `symmetric`,
    /// and otherwise its descending singular values, with NaN for a failure. Then come the eigenvectors, or
    /// the left and the right singular vectors, as rows.
    Spectrum { symmetric: bool, vectors: bool },
}

impl Linalg {
    pub fn name(&self) -> &'static str {
        match self.task {
            Task::Lu => "lu",
            Task::Inverse => "inv",
            Task::Cholesky => "cholesky",
            Task::Triangular { .. } => "solve_triangular",
            Task::Qr { .. } => "qr",
            Task::Jacobi { .. } => "jacobi",
            Task::Spectrum { symmetric: true, .. } => "eigh",
            Task::Spectrum { .. } => "svd",
        }
    }

    /// The shape of each output for one matrix. Those that the task does not need are empty.
    pub fn outputs(&self) -> [[usize; 2]; 4] {
        let (Self { rows: m, columns: n, .. }, none) = (*self, [0, 0]);
        let square = |wanted| if wanted { [n, n] } else { none };
        match self.task {
            Task::Lu => [[m, n], [m, 1], [1, 1], none],
            Task::Inverse => [[n, n], [n, 1], [1, 1], [n, n]],
            Task::Cholesky | Task::Triangular { .. } => [[m, n], none, none, none],
            Task::Qr { q_columns } => [[m, n], [n, n], [m, q_columns], none],
            Task::Jacobi { vectors, .. } => [[n, n], square(vectors), [1, 2], none],
            Task::Spectrum { symmetric, vectors } => {
                [[n, n], [n, 1], square(vectors), square(vectors && !symmetric)]
            }
        }
    }

    /// About how many multiply-adds one matrix takes.
    pub fn cost(&self) -> usize {
        let (depth, passes) = match self.task {
            Task::Triangular { .. } => (self.rows, 1),
            Task::Lu | Task::Cholesky => (self.columns, 1),
            Task::Inverse => (self.columns, 3),
            Task::Qr { q_columns } => (self.columns + q_columns, 2),
            Task::Spectrum { .. } => (self.columns, 16),
            Task::Jacobi { .. } => (self.columns, 64),
        };
        (self.rows * self.columns).saturating_mul(depth * passes)
    }

    /// Jacobi's method rotates rows that are further than a rounding error from orthogonal. It only sweeps
    /// again if some were this many errors away, since rounding alone can keep them nearer than that.
    pub fn slack(&self) -> f64 {
        3.0 + (self.columns as f64).sqrt()
    }
}
