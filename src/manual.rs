//! Makes doctests of the Rust samples in the README and the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!($path)]
        struct $name;
    )*};
}

pages! {
    Readme: "../README.md",
    GettingStarted: "../docs/getting-started.md",
    Porting: "../docs/porting.md",
    Gradients: "../docs/gradients.md",
    Models: "../docs/models.md",
    Training: "../docs/training.md",
    Files: "../docs/files.md",
    Linalg: "../docs/linalg.md",
    Fft: "../docs/fft.md",
    Kernels: "../docs/kernels.md",
}
