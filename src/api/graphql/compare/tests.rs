use super::Declarations;

/// Parses `definitions` together with a minimal `Query` type.
fn parse_schema(definitions: &str) -> Declarations {
    let sdl = format!("type Query {{ a: Int }} {definitions}");
    Declarations::parse(&sdl, "test").unwrap()
}

/// Asserts the lines of the report, ignoring the padding between columns.
#[track_caller]
fn assert_differences(old_sdl: &str, new_sdl: &str, expected_lines: &[&str]) {
    let mut lines = Vec::new();
    for difference in parse_schema(old_sdl).list_differences(&parse_schema(new_sdl)) {
        let line = difference.to_string();
        let words: Vec<_> = line.split_whitespace().collect();
        lines.push(words.join(" "));
    }
    assert_eq!(lines, expected_lines);
}

#[test]
fn order_descriptions_and_built_in_declarations_are_ignored() {
    let old_sdl = "type T { a: Int b(x: Int, y: Int = 1): Int } enum E { A B }";
    let new_sdl = r#"
        enum E { B A }
        "Doc" type T { "Doc" b(y: Int = 1 x: Int): Int }
        extend type T { a: Int }
        schema { query: Query }
        directive @skip(if: Boolean!) on FIELD
        directive @oneOf on INPUT_OBJECT"#;
    assert_differences(old_sdl, new_sdl, &[]);
}

#[test]
fn removed_type_is_breaking() {
    assert_differences("type T { a: Int }", "", &["breaking T was removed"]);
}

#[test]
fn added_type_is_safe() {
    assert_differences("", "input I { a: Int! }", &["safe I was added"]);
}

#[test]
fn output_becoming_non_null_is_safe() {
    assert_differences(
        "type T { a: [Int] }",
        "type T { a: [Int!]! }",
        &["safe T.a changed from `[Int]` to `[Int!]!`"],
    );
}

#[test]
fn output_becoming_nullable_is_breaking() {
    assert_differences(
        "type T { a: [Int!] }",
        "type T { a: [Int] }",
        &["breaking T.a changed from `[Int!]` to `[Int]`"],
    );
}

#[test]
fn output_becoming_a_list_is_breaking() {
    assert_differences(
        "type T { a: Int }",
        "type T { a: [Int] }",
        &["breaking T.a changed from `Int` to `[Int]`"],
    );
}

#[test]
fn added_required_argument_is_breaking() {
    assert_differences(
        "type T { a: Int }",
        "type T { a(x: ID!): Int }",
        &["breaking T.a(x:) was added, and is required"],
    );
}

#[test]
fn added_argument_with_default_is_safe() {
    assert_differences(
        "type T { a: Int }",
        "type T { a(x: Int! = 1): Int }",
        &["safe T.a(x:) was added"],
    );
}

#[test]
fn deprecation_is_safe() {
    assert_differences(
        "type T { a: Int }",
        "type T { a: Int @deprecated }",
        &["safe T.a was deprecated"],
    );
}

#[test]
fn input_becoming_nullable_is_safe() {
    assert_differences(
        "input I { a: Int! }",
        "input I { a: Int }",
        &["safe I.a changed from `Int!` to `Int`"],
    );
}

#[test]
fn input_becoming_non_null_is_breaking() {
    assert_differences(
        "input I { a: Int }",
        "input I { a: Int! }",
        &["breaking I.a changed from `Int` to `Int!`"],
    );
}

#[test]
fn changed_default_is_breaking() {
    assert_differences(
        "input I { a: Int = 1 }",
        "input I { a: Int = 2 }",
        &["breaking I.a changed from `Int = 1` to `Int = 2`"],
    );
}

#[test]
fn added_default_is_safe() {
    assert_differences(
        "input I { a: Int }",
        "input I { a: Int = 2 }",
        &["safe I.a changed from `Int` to `Int = 2`"],
    );
}

#[test]
fn removed_enum_value_is_breaking() {
    assert_differences(
        "enum E { A B }",
        "enum E { A }",
        &["breaking E.B was removed"],
    );
}

#[test]
fn added_enum_value_is_safe() {
    assert_differences("enum E { A }", "enum E { A B }", &["safe E.B was added"]);
}

#[test]
fn removed_union_member_is_breaking() {
    assert_differences(
        "union U = A | B",
        "union U = A",
        &["breaking U = B was removed"],
    );
}

#[test]
fn differences_are_sorted_by_severity_and_coordinate() {
    assert_differences(
        "enum E { B C }",
        "enum E { A B @deprecated }",
        &[
            "breaking E.C was removed",
            "safe E.A was added",
            "safe E.B was deprecated",
        ],
    );
}
