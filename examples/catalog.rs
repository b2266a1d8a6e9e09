//! Prints the operation catalog as JSON. The TypeScript client is generated from it.

fn main() {
    println!("{}", oyster_browser::capability::manifest());
}
