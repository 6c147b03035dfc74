//! Name resolution for the architecture tests: which source file uses which, with re-exports followed.

use std::collections::{BTreeMap, BTreeSet};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

/// The segments of a path. A module's path is relative to the crate root, which has the empty path.
pub type ItemPath = Vec<String>;

/// An `impl` block.
pub struct ImplBlock {
    pub self_type: ItemPath,
    /// The trait and its type arguments. Empty for an inherent `impl`.
    pub trait_paths: Vec<ItemPath>,
}

/// The names in one source file, as written. Items under `#[cfg(test)]` are left out.
#[derive(Default)]
pub struct Module {
    /// What each `use` binds its name to.
    bindings: BTreeMap<String, ItemPath>,
    /// Every path in the code or in a private `use`. A re-export is no dependency.
    used_paths: Vec<ItemPath>,
    test_submodules: Vec<String>,
    pub has_glob_reexport: bool,
    /// Whether some `match` has an arm for a variant of `Op` and an arm that matches every other variant.
    pub has_catch_all_op_match: bool,
    pub impl_blocks: Vec<ImplBlock>,
    /// The names of the types and traits that the file defines.
    type_names: BTreeSet<String>,
    /// The names of the macros that are invoked, and of the functions that are called by a qualified path.
    pub called_names: BTreeSet<String>,
}

pub struct ModuleGraph {
    pub modules: BTreeMap<ItemPath, Module>,
}

impl ModuleGraph {
    /// `sources` pairs the text of each file with its path relative to `src`.
    pub fn parse(sources: impl IntoIterator<Item = (String, String)>) -> ModuleGraph {
        let mut modules = BTreeMap::new();
        let mut test_modules = Vec::new();
        for (file_path, text) in sources {
            let segments = file_path.trim_end_matches(".rs").split('/');
            let path: ItemPath = segments.filter(|name| !["mod", "lib"].contains(name)).map(str::to_owned).collect();
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&text).unwrap());
            test_modules.extend(module.test_submodules.iter().map(|name| append_segment(&path, name)));
            modules.insert(path, module);
        }
        modules.retain(|path, _| !test_modules.iter().any(|test_module| path.starts_with(test_module)));
        ModuleGraph { modules }
    }

    /// The other modules that define something which `module` uses.
    pub fn find_dependencies(&self, module: &ItemPath) -> BTreeSet<ItemPath> {
        let used_paths = &self.modules[module].used_paths;
        used_paths.iter().map(|path| self.resolve(module, path)).filter(|target| target != module).collect()
    }

    /// Whether `path`, as written in `scope`, is a type or trait of this crate whose module meets `predicate`.
    pub fn is_defined_in(&self, scope: &ItemPath, path: &[String], predicate: impl Fn(&ItemPath) -> bool) -> bool {
        let module = self.resolve(scope, path);
        self.modules[&module].type_names.contains(&path[path.len() - 1]) && predicate(&module)
    }

    /// The module that defines `path` as written in `scope`. A name from another crate resolves to the module that
    /// imports it.
    pub fn resolve(&self, scope: &ItemPath, path: &[String]) -> ItemPath {
        let Some((first, rest)) = path.split_first() else { return scope.clone() };
        let submodule = append_segment(scope, first);
        match first.as_str() {
            "crate" => self.resolve(&Vec::new(), rest),
            "self" => self.resolve(scope, rest),
            "super" => self.resolve(&scope[..scope.len().saturating_sub(1)].to_vec(), rest),
            _ if self.modules.contains_key(&submodule) => self.resolve(&submodule, rest),
            _ => match self.modules[scope].bindings.get(first) {
                // A binding that starts with its own name is a macro or another crate, and would not terminate.
                Some(target) if target[0] != *first => self.resolve(scope, &[target, rest].concat()),
                _ => scope.clone(),
            },
        }
    }
}

fn append_segment(path: &[String], name: &str) -> ItemPath {
    [path, &[name.to_owned()]].concat()
}

fn to_item_path(path: &syn::Path) -> ItemPath {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn is_test_only(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        _ => false,
    })
}

impl Module {
    fn add_use_tree(&mut self, prefix: &[String], tree: &syn::UseTree, visibility: &syn::Visibility) {
        let is_reexport = !matches!(visibility, syn::Visibility::Inherited);
        let (name, alias) = match tree {
            syn::UseTree::Path(path) => {
                return self.add_use_tree(&append_segment(prefix, &path.ident.to_string()), &path.tree, visibility);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|item| self.add_use_tree(prefix, item, visibility));
            }
            syn::UseTree::Glob(_) => {
                self.has_glob_reexport |= is_reexport;
                return self.used_paths.push(prefix.to_vec());
            }
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        let path = if name == "self" { prefix.to_vec() } else { append_segment(prefix, &name.to_string()) };
        if !is_reexport {
            self.used_paths.push(path.clone());
        }
        self.bindings.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &syn::Item) {
        if let syn::Item::Struct(syn::ItemStruct { ident, .. })
        | syn::Item::Enum(syn::ItemEnum { ident, .. })
        | syn::Item::Trait(syn::ItemTrait { ident, .. }) = item
        {
            self.type_names.insert(ident.to_string());
        }
        visit::visit_item(self, item);
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_test_only(&item.attrs) {
            self.add_use_tree(&[], &item.tree, &item.vis);
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if is_test_only(&item.attrs) {
            self.test_submodules.push(item.ident.to_string());
        } else {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if is_test_only(&item.attrs) {
            return;
        }
        if let syn::Type::Path(self_type) = &*item.self_ty {
            let mut trait_names = Module::default();
            if let Some((_, trait_path, _)) = &item.trait_ {
                trait_names.visit_path(trait_path);
            }
            let self_type = to_item_path(&self_type.path);
            self.impl_blocks.push(ImplBlock { self_type, trait_paths: trait_names.used_paths });
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_expr_match(&mut self, expression: &syn::ExprMatch) {
        let mut names = Module::default();
        expression.arms.iter().for_each(|arm| names.visit_pat(&arm.pat));
        let matches_op = names.used_paths.iter().any(|path| path[0] == "Op");
        let is_catch_all = |arm: &syn::Arm| matches!(arm.pat, syn::Pat::Wild(_) | syn::Pat::Ident(_));
        self.has_catch_all_op_match |= matches_op && expression.arms.iter().any(is_catch_all);
        visit::visit_expr_match(self, expression);
    }

    /// The path in `pub(super)` is no use of that module.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = to_item_path(path);
        self.called_names.extend(segments[1..].last().cloned());
        // One lowercase segment is a variable, even where a submodule has the same name.
        if segments.len() > 1 || segments[0].starts_with(char::is_uppercase) {
            self.used_paths.push(segments);
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        self.called_names.extend(to_item_path(&invocation.path).pop());
        let arguments = invocation.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated);
        for argument in arguments.iter().flatten() {
            self.visit_expr(argument);
        }
    }
}
