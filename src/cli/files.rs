//! Writing output files without overwriting an input or leaving a partial file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Rejects an output `path` that names a MiniMP program, one of the `input_paths`, or a directory, or whose
/// parent directory does not exist.
pub fn validate_output_path(path: &Path, input_paths: &[&Path]) -> Result<(), String> {
    if path.is_file() && (is_program(path) || input_paths.iter().any(|input| is_same_regular_file(path, input))) {
        return Err(format!(
            "refusing to overwrite {}, which is a program or an input of this command",
            path.display()
        ));
    }
    if path.is_dir() {
        return Err(format!("cannot write {}: it is a directory", path.display()));
    }
    let directory = parent_directory(path);
    if !directory.is_dir() {
        return Err(format!("cannot write {}: the directory {} does not exist", path.display(), directory.display()));
    }
    Ok(())
}

fn is_program(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|target| has_program_extension(&target))
}

pub fn has_program_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "mmp")
}

fn is_same_regular_file(output: &Path, input: &Path) -> bool {
    input.is_file() && same_file::is_same_file(output, input).unwrap_or(false)
}

/// Whether writing to both paths would replace one file twice.
pub fn is_same_output(first: &Path, second: &Path) -> bool {
    // Two names of one terminal or pipe lose nothing.
    let is_stream = first.exists() && !first.is_file();
    first == second || !is_stream && resolve_output_path(first) == resolve_output_path(second)
}

/// The canonical path of a file that need not exist yet, through any symbolic links.
fn resolve_output_path(path: &Path) -> PathBuf {
    const MAX_LINK_COUNT: usize = 40;
    let follow_link = |link: &PathBuf| Some(parent_directory(link).join(link.read_link().ok()?));
    let links = std::iter::successors(Some(path.to_owned()), follow_link);
    let target = links.take(MAX_LINK_COUNT).last().unwrap_or_default();
    let directory = parent_directory(&target).canonicalize().unwrap_or_default();
    directory.join(target.file_name().unwrap_or_default())
}

fn parent_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes `text` to `path`. A regular file is replaced atomically, so a failure leaves its old content.
pub fn write_output(path: &Path, text: &str) -> Result<(), String> {
    let result = if is_device_or_pipe(path) { append_to_file(path, text) } else { replace_file(path, text) };
    result.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// Such a file cannot be replaced. `/dev/stdout` counts even if it is redirected to a regular file.
fn is_device_or_pipe(path: &Path) -> bool {
    let is_special_file = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
    is_special_file || path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

fn append_to_file(path: &Path, text: &str) -> io::Result<()> {
    fs::OpenOptions::new().append(true).open(path)?.write_all(text.as_bytes())
}

fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or(path.to_owned());
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut temporary_file = builder.tempfile_in(parent_directory(&target))?;
    if let Ok(metadata) = fs::metadata(path) {
        // A rename would replace a read-only file, so test for write permission first.
        fs::OpenOptions::new().write(true).open(&target)?;
        temporary_file.as_file().set_permissions(metadata.permissions())?;
    }
    temporary_file.as_file_mut().write_all(text.as_bytes())?;
    temporary_file.persist(&target).map_err(|failure| failure.error)?;
    Ok(())
}
