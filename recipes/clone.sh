# For the recipes: `clone OWNER/NAME COMMIT` puts that commit of a GitHub repository in recipes/clones.
clone() {
    [ -d "recipes/clones/$1" ] || git clone --quiet "https://github.com/$1" "recipes/clones/$1"
    git -C "recipes/clones/$1" checkout --quiet "$2"
}
