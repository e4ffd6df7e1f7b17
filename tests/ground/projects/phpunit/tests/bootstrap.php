<?php

require __DIR__ . '/../src/Cart.php';

abstract class Marked extends PHPUnit\Framework\TestCase
{
    protected function setUp(): void
    {
        file_put_contents(getenv('GROUND_MARKS'), static::class . "::{$this->getName()}\n", FILE_APPEND);
    }
}
