return order.cents < limit
