//! Loading a catalog reads nothing outside its directory.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::source_files::{
    NO_DIFFERENCES, apply_and_get_schema, build_referring_definition, create_catalog, load_catalog,
};
use crate::support::MockReceiver;

#[tokio::test]
async fn reference_to_a_path_outside_the_directory_is_rejected() {
    let outside = create_catalog(&[("schema.json", &true)]);
    let absolute_path = outside.path().join("schema.json").display().to_string();
    let name = outside.path().file_name().unwrap().display();

    for reference in [
        format!("../{name}/schema.json"),
        format!("%2e%2e/{name}/schema.json"),
        format!("..%2F{name}%2Fschema.json"),
        format!("file://{absolute_path}"),
        absolute_path,
    ] {
        let directory = create_catalog(&[("paid.json", &build_referring_definition(&reference))]);

        load_catalog(&directory)
            .await
            .assert_failure("outside the catalog directory");
    }
}

#[tokio::test]
async fn symbolic_link_out_of_the_directory_is_rejected() {
    let outside = create_catalog(&[("schema.json", &true)]);

    // A hidden link is reached only by the `$ref`, and a visible one when files are listed.
    for link_name in [".common", "common"] {
        let definition = build_referring_definition(&format!("{link_name}/schema.json"));
        let directory = create_catalog(&[("paid.json", &definition)]);
        symlink(outside.path(), directory.path().join(link_name)).unwrap();

        load_catalog(&directory)
            .await
            .assert_failure("is a symbolic link to a path outside");
    }
}

#[tokio::test]
async fn reference_to_a_url_is_not_fetched() {
    let receiver = MockReceiver::start().await;
    let directory = create_catalog(&[("paid.json", &build_referring_definition(&receiver.url))]);

    load_catalog(&directory)
        .await
        .assert_failure("URLs are not fetched");
    assert!(receiver.get_requests().is_empty());
}

#[tokio::test]
async fn kubernetes_volume_is_loaded_through_its_links() {
    let schema = json!({ "type": "integer" });
    let directory = create_catalog(&[
        (
            "..2027_01_04/paid.json",
            &build_referring_definition("common/total.json"),
        ),
        ("..2027_01_04/common/total.json", &schema),
    ]);
    for (target, link) in [
        ("..2027_01_04", "..data"),
        ("..data/paid.json", "paid.json"),
        ("..data/common", "common"),
    ] {
        symlink(target, directory.path().join(link)).unwrap();
    }

    assert_eq!(apply_and_get_schema(&directory).await, schema);
}

#[tokio::test]
async fn cycle_of_symbolic_links_to_directories_is_read_once() {
    let directory = create_catalog(&[
        (
            "orders/paid.json",
            &build_referring_definition("total.json"),
        ),
        ("orders/total.json", &true),
    ]);
    symlink("..", directory.path().join("orders/parent")).unwrap();

    assert_eq!(load_catalog(&directory).await.stdout, NO_DIFFERENCES);
}
