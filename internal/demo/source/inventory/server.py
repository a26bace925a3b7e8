from inventory import stock
from inventory.errors import OutOfStock, reported


class Inventory(InventoryServicer):
    def GetStock(self, request, context):
        level = self.levels.get(request.sku)
        with reported():
            level.dispatch_days = stock.dispatch_days(level.warehouse)
        return level

    def Search(self, request, context):
        products = self.index.search(request.words)
        with reported():
            stock.count_search(request.words, len(products))
        return SearchReply(products=products)

    def Reserve(self, request, context):
        with reported(OutOfStock):
            stock.reserve(self.pool, request.sku, request.quantity)
            return ReserveReply(reserved=True)
        return ReserveReply(reserved=False)
