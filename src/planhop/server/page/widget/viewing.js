// What the page says of its product. The server looks it up in the catalogue.

const LONGEST_FACT = 2000;
const MOST_CODES = 10;
const PRODUCT_TYPE = /(^|\/)Product(Group)?$/;

export function pageFacts(named) {
  const usable = (values) =>
    values
      .filter((each) => ["string", "number"].includes(typeof each))
      .map((each) => String(each).trim().toWellFormed())
      .filter((each) => each && each.length <= LONGEST_FACT);
  if (named) return { product: usable([named])[0] };
  const links = ["canonical", "shortlink"].map((rel) => document.querySelector(`link[rel=${rel}]`)?.href);
  const products = [linkedProducts(), markedProducts()].find((each) => each.length > 0) ?? [];
  // A list of products describes several, while two plug-ins may both describe one.
  const own = new Set(products.map((each) => each.name)).size === 1 ? products : [];
  const parts = own.flatMap((each) => [each, each.hasVariant, each.offers].flat());
  const codes = parts.flatMap((each) => [each?.sku, each?.productID, each?.productGroupID]);
  return {
    urls: usable([location.href.split("#")[0], ...links]),
    codes: [...new Set(usable(codes))].slice(0, MOST_CODES),
    title: usable([own[0]?.name])[0],
  };
}

function linkedProducts() {
  return [...document.querySelectorAll('script[type="application/ld+json"]')]
    .flatMap((script) => {
      try {
        return JSON.parse(script.textContent);
      } catch {
        return [];
      }
    })
    .flatMap((each) => each?.["@graph"] ?? each)
    .filter((each) => [each?.["@type"]].flat().some((type) => PRODUCT_TYPE.test(type)));
}

/** Microdata, as Magento's own theme writes it. */
function markedProducts() {
  return [...document.querySelectorAll('[itemtype$="schema.org/Product"]')].map((scope) => {
    const value = (name) => {
      const node = scope.querySelector(`[itemprop=${name}]`);
      return node?.getAttribute("content") ?? node?.textContent;
    };
    return { name: value("name"), sku: value("sku") };
  });
}
