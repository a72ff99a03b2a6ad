//! Downloads the model from huggingface.co, once.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

const REPOSITORY: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// The path of one file of the model.
pub fn fetch(file: &str) -> Result<PathBuf, Box<dyn Error>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools/models").join(REPOSITORY).join(file);
    if !path.exists() {
        let url = format!("https://huggingface.co/{REPOSITORY}/resolve/main/{file}");
        let partial = path.with_extension(std::process::id().to_string());
        let curl = Command::new("curl")
            .args(["--fail", "--location", "--create-dirs", &url, "--output"])
            .arg(&partial)
            .status();
        if !curl.is_ok_and(|status| status.success()) {
            return Err(format!("curl could not download {url}").into());
        }
        std::fs::rename(partial, &path)?;
    }
    Ok(path)
}
