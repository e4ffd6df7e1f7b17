<?php

namespace Outlet\Shop;

class CartTest extends \Marked
{
    public function testCount(): void
    {
        $this->assertSame(0, \Shop\Cart::total([]));
    }
}
