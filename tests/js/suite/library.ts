// Vite resolves the package's name only in the files that it serves, and not in code that a test evaluates.

export * from 'tenrec';
