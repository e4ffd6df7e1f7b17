<?php

namespace Shop;

class CartTest extends \Marked
{
    public function testCount(): void
    {
        $this->assertSame(2, Cart::count([200, 300]));
    }

    public function testCountPostage(): void
    {
        $this->assertLessThan(10, Cart::postage());
    }

    /** @dataProvider currencies */
    public function testTotal(string $currency, int $want): void
    {
        $this->assertSame($want, Cart::total([200, 300], $currency));
    }

    public static function currencies(): array
    {
        return ['euros' => ['eur', 500], "it's $/100 (US)" => ['usd', 550]];
    }

    /** @dataProvider prices */
    public function testOne(int $cents, int $want): void
    {
        $this->assertSame($want, Cart::total([$cents]));
    }

    public static function prices(): array
    {
        return [[0, 0], [70, 70]];
    }
}
