"""The ranking rules for a query that names a product.

Each gives every row a factor from 0 to 1: the share of its score that the row keeps.
"""

import numpy as np

from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.matches import Matches
from embed_service.retrieval.index.postings import Postings
from embed_service.retrieval.listings.products import Product
from embed_service.retrieval.listings.roles import Role

ROLE_FACTORS = {
    Role.NOT_OFFERED: 0.25,
    Role.ACCESSORY_FOR: 0.35,
    Role.QUALIFIER: 0.55,
    Role.BODY: 0.7,
    Role.MODIFIER: 0.85,
    Role.SUBJECT: 1.0,
}
OTHER_MODEL_FACTOR = 0.6
UNCITED_FACTOR = 0.4

_FACTOR_BY_ROLE = np.array([ROLE_FACTORS[role] for role in Role], np.float32)


def factors(product: Product, matches: Matches, index: KeywordIndex) -> dict[str, Floats]:
    """The factors of each rule that applies, by its name."""
    naming_it = matches.holding(product.head)
    if product.is_article:
        return {"article": article(naming_it, matches)}
    if not len(naming_it.rows):
        naming_it = matches.holding(product.model)
    by_rule = {"role": role(product, naming_it, matches)}
    if product.model:
        by_rule["model_number"] = model_number(product, matches, index)
    return by_rule


def role(product: Product, naming_it: Postings, matches: Matches) -> Floats:
    """Offering the product beats mentioning it. A row that never names it counts as a plain mention."""
    factor = np.full(matches.row_count, ROLE_FACTORS[Role.BODY], np.float32)
    if not product.is_accessory:
        # Unless it has the other words only for what it fits or wants: 캐논 렌즈캡 is no 캐논 카메라.
        found = matches.postings
        factor[found.rows] = ROLE_FACTORS[Role.ACCESSORY_FOR]
        factor[found.rows[found.prominence > Role.ACCESSORY_FOR]] = ROLE_FACTORS[Role.BODY]
    factor[naming_it.rows] = _FACTOR_BY_ROLE[naming_it.prominence]
    return factor


def article(naming_it: Postings, matches: Matches) -> Floats:
    """The section with the number in its title beats those that cite it, and they beat the rest."""
    factor = np.full(matches.row_count, UNCITED_FACTOR, np.float32)
    factor[naming_it.rows] = _FACTOR_BY_ROLE[naming_it.prominence]
    return factor


def model_number(product: Product, matches: Matches, index: KeywordIndex) -> Floats:
    """Demotes rows that lack the query's model number, or have it as part of another model's."""
    factor = np.full(matches.row_count, OTHER_MODEL_FACTOR, np.float32)
    factor[matches.holding(product.model).rows] = 1
    others = Matches.of((term for variant in product.variants for term in variant), index)
    for variant in filter(others.present().issuperset, product.variants):
        factor[others.holding(variant).rows] = OTHER_MODEL_FACTOR
    return factor
