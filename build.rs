fn main() {
    // These directories are compiled into the binary.
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed=catalogs");
    println!("cargo::rerun-if-changed=src/catalog/system_events");
    // Otherwise a DATABASE_URL meant for running Hookyard would make the build connect to it.
    println!("cargo::rerun-if-env-changed=SQLX_OFFLINE");
    if std::env::var_os("SQLX_OFFLINE").is_none() {
        println!("cargo::rustc-env=SQLX_OFFLINE=true");
    }
}
