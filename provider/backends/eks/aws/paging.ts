/**
 * The items on the pages of one of the SDK's paginators. A page may be empty and still not be the last.
 * `isEnough` is asked after each page, and ends the listing early.
 */
export async function allPages<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
  isEnough?: (items: readonly Item[], pagesRead: number) => boolean,
): Promise<Item[]> {
  const items: Item[] = [];
  let pagesRead = 0;
  for await (const page of pages) {
    items.push(...(itemsOf(page) ?? []));
    if (isEnough?.(items, ++pagesRead)) break;
  }
  return items;
}
